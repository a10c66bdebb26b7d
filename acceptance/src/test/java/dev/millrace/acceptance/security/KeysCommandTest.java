package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeysCommandTest {
    @Test
    void keysAreMadeBeforeTheFirstStartNamedListedAndSwitched(@TempDir Path directory) throws IOException {
        Path data = directory.resolve("data");
        KeysCommand keys = new KeysCommand(data.resolve("keyring.json"));
        String first = keys.output("create", "orders");
        String second = keys.output("create");

        try (Server server = Launch.on(data).with("--strict-keys").start()) {
            TestStream stream = TestStream.create(server.kinesis(), 1);
            assertRefused("KMSNotFoundException", () -> stream.encrypt("alias/oders"));
            stream.encrypt("alias/orders").put("under the first");
            keys.change(server, "alias", "alias/orders", second);
            keys.change(server, "disable", first);

            stream.put("under the second");

            assertRefused("KMSDisabledException", stream::readAll).contains(first);
        }
        assertThat(keys.output("list"))
                .matches(first + " +disabled +\\S+Z\n" + second + " +enabled +\\S+Z +alias/orders");
        assertThat(Files.getPosixFilePermissions(keys.keyring()))
                .allMatch(permission -> permission.name().startsWith("OWNER_"));
    }

    @Test
    void aMistakeIsNamedAndChangesNothing(@TempDir Path directory) throws IOException {
        KeysCommand keys = new KeysCommand(directory.resolve("keyring.json"));
        keys.output("create", "orders");
        String before = Files.readString(keys.keyring());

        assertThat(keys.run("create", "orders").errors()).contains("alias/orders");
        assertThat(keys.run("disable", "absent").errors()).contains("absent");
        assertThat(keys.run("delete", "orders").errors()).contains("The action is");
        assertThat(keys.run("create", "aws/other").errors()).contains("aws/other");
        assertThat(keys.run("alias", "aws/s3", "orders").errors()).contains("cannot be moved");
        assertThat(keys.keyring()).hasContent(before);

        Files.writeString(keys.keyring(), before.substring(0, before.length() / 2));
        assertThat(keys.run("create").errors()).contains("keyring.json");
        assertThat(Launch.on(directory.resolve("data"))
                        .with("--keyring", keys.keyring())
                        .refusal()
                        .errors())
                .contains("keyring.json");
    }

    @Test
    void whatRootMakesBelongsToTheOwnerOfTheDirectory(@TempDir Path data) throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can give files away");
        Files.setAttribute(data, "unix:uid", 65534);

        new KeysCommand(data.resolve("keyring.json")).output("create", "orders");

        assertThat(Files.getOwner(data.resolve("keyring.json")))
                .isEqualTo(Files.getOwner(data.resolve("keyring.json.lock")))
                .isEqualTo(Files.getOwner(data));
    }
}
