package dev.millrace.acceptance.destinations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.zip.CRC32C;

/** Makes the unfinished batches of a stopped server look as if version 2 of the checkpoint had begun them. */
final class OldCheckpoints {
    private static final String MARK = ",\"knownById\":true";

    private OldCheckpoints() {}

    static void rewriteIn(Path data) throws SQLException {
        try (Connection database = DriverManager.getConnection("jdbc:sqlite:" + data.resolve("state/state.db"));
                Statement query = database.createStatement();
                ResultSet items =
                        query.executeQuery("SELECT key, value, version FROM item WHERE key LIKE 'deliveries/%'");
                PreparedStatement update =
                        database.prepareStatement("UPDATE item SET value = ?, checksum = ? WHERE key = ?")) {
            while (items.next()) {
                String stored = new String(items.getBytes("value"), UTF_8);
                if (stored.contains(MARK)) {
                    byte[] value = stored.replace(MARK, "").getBytes(UTF_8);
                    value[0] = 2;
                    CRC32C checksum = new CRC32C();
                    checksum.update(items.getString("key").getBytes(UTF_8));
                    checksum.update(value);
                    checksum.update(ByteBuffer.allocate(8)
                            .putLong(items.getLong("version"))
                            .array());
                    update.setBytes(1, value);
                    update.setLong(2, checksum.getValue());
                    update.setString(3, items.getString("key"));
                    update.addBatch();
                }
            }
            assertThat(update.executeBatch()).as("unfinished batches").isNotEmpty();
        }
    }
}
