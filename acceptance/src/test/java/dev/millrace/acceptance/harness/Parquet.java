package dev.millrace.acceptance.harness;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** Reads Parquet files with DuckDB, which shares no code with the server's writer. */
public final class Parquet {
    private static final String DATABASE = "jdbc:duckdb:;autoinstall_known_extensions=false;threads=1";

    private Parquet() {}

    /** Returns the rows of all files, in their order, as DuckDB spells them in JSON. */
    public static JsonNode rows(List<byte[]> files) {
        return query("SELECT to_json(source) FROM read_parquet(?, hive_partitioning = false) source", files);
    }

    /** Returns the codec of each file, such as "ZSTD". */
    public static JsonNode codecs(List<byte[]> files) {
        return query("SELECT DISTINCT to_json(compression) FROM parquet_metadata(?)", files);
    }

    private static JsonNode query(String sql, List<byte[]> files) {
        ArrayNode values = JsonNodeFactory.instance.arrayNode();
        Path copies = Repository.newScratchDirectory();
        try (Connection database = DriverManager.getConnection(DATABASE)) {
            for (int index = 0; index < files.size(); index++) {
                Path file = Files.write(copies.resolve(index + ".parquet"), files.get(index));
                try (PreparedStatement query = database.prepareStatement(sql)) {
                    query.setString(1, file.toString());
                    try (ResultSet result = query.executeQuery()) {
                        while (result.next()) {
                            values.add(Json.json(result.getString(1)));
                        }
                    }
                }
            }
        } catch (IOException | SQLException e) {
            throw new AssertionError("DuckDB cannot read the files", e);
        }
        return values;
    }
}
