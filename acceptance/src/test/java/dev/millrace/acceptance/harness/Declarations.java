package dev.millrace.acceptance.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A configuration file that declares one of everything, all fed by the stream "orders". */
public record Declarations(String yaml, TestFunction function) {
    public static final String WAREHOUSE = "arn:aws:s3tables:us-east-1:000000000000:bucket/lake";

    public static Declarations ofEverything() throws IOException {
        TestFunction function = TestFunction.replying(call -> StandIn.Reply.of(200, "{}"));
        return new Declarations(
                Files.readString(Repository.ROOT.resolve("acceptance/src/test/resources/declared.yaml"))
                        + "functions: {declared: '" + function.url() + "'}\n",
                function);
    }

    public static String order(int id) {
        return "{\"id\": " + id + ", \"at\": \"2027-01-01T00:00:00Z\"}";
    }

    public Path save() throws IOException {
        return Files.writeString(Repository.newScratchDirectory().resolve("millrace.yaml"), yaml);
    }
}
