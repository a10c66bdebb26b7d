package dev.millrace.acceptance.stored;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.TreeMap;

/** Finds which keys a sample's state has, and the version of each value, without the server's code. */
final class SavedState {
    private static final int VERSION_AND_ID_BYTES = 17;

    private SavedState() {}

    /** On Kafka, these are the keys that any proposal writes. */
    static Map<String, Integer> versionsByKey(Sample sample) throws IOException, SQLException {
        Map<String, Integer> versions = new TreeMap<>();
        if (sample.onKafka()) {
            sample.topics().values(".state").forEach(proposal -> addWrites(ByteBuffer.wrap(proposal), versions));
            return versions;
        }
        try (Connection database = DriverManager.getConnection(
                        "jdbc:sqlite:" + sample.copyData().resolve("state/state.db"));
                Statement statement = database.createStatement();
                ResultSet items = statement.executeQuery("SELECT key, value FROM item")) {
            while (items.next()) {
                versions.put(items.getString("key"), Byte.toUnsignedInt(items.getBytes("value")[0]));
            }
        }
        return versions;
    }

    private static void addWrites(ByteBuffer proposal, Map<String, Integer> versions) {
        proposal.position(VERSION_AND_ID_BYTES);
        for (int conditions = proposal.getInt(); conditions > 0; conditions--) {
            array(proposal);
            proposal.getLong();
        }
        for (int writes = proposal.getInt(); writes > 0; writes--) {
            String key = new String(array(proposal), UTF_8);
            if (proposal.get() != 0) {
                versions.put(key, Byte.toUnsignedInt(array(proposal)[0]));
            }
        }
    }

    private static byte[] array(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }
}
