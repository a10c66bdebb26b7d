package dev.millrace.acceptance.harness;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A configuration file that declares one of everything, all fed by the stream "orders". */
public record Declarations(String yaml, TestFunction function) {
    public static final String WAREHOUSE = "arn:aws:s3tables:us-east-1:000000000000:bucket/lake";

    public static Declarations ofEverything() throws IOException {
        TestFunction function = TestFunction.replying(call -> StubServer.Reply.of(200, "{}"));
        return new Declarations(
                Files.readString(Repository.ROOT.resolve("acceptance/src/test/resources/declared.yaml"))
                        + "functions: {declared: '" + function.url() + "'}\n",
                function);
    }

    public static String order(int id) {
        return "{\"id\": " + id + ", \"at\": \"2027-01-01T00:00:00Z\"}";
    }

    /** Adds the {@link Users} that there are by default, and the roles that the deliveries name. */
    public Declarations secured() throws IOException {
        JsonNode users = Json.json(Files.readString(new Users()
                .role("delivery", Users.EVERYTHING)
                .role("declared", Users.EVERYTHING)
                .save()));
        return new Declarations(
                yaml + "credentials: " + users.get("credentials") + "\nroles: " + users.get("roles"), function);
    }

    public Path save() throws IOException {
        return Files.writeString(Repository.newScratchDirectory().resolve("millrace.yaml"), yaml);
    }
}
