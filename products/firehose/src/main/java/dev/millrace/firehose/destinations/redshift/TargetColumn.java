package dev.millrace.firehose.destinations.redshift;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A column of the PostgreSQL table that is loaded. */
record TargetColumn(String name, boolean holdsText, Fill fill) {
    private static final String FILLS = """
            SELECT a.attname, CASE
                WHEN a.attgenerated <> '' THEN 'GENERATED'
                WHEN a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%' THEN 'SEQUENCE'
                WHEN a.atthasdef OR t.typdefault IS NOT NULL THEN 'DEFAULT'
                ELSE 'NONE' END
            FROM pg_catalog.pg_attribute a
            JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
            LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
            WHERE a.attrelid = CAST(? AS text)::regclass AND a.attnum > 0""";

    /** What the database puts into a column that a COPY leaves out. */
    enum Fill {
        NONE,
        DEFAULT,
        /** An identity or serial column. */
        SEQUENCE,
        /** It is computed from the row, and takes no value. */
        GENERATED
    }

    /** Returns the columns that the command lists, or else all of the table's. */
    static List<TargetColumn> of(Connection connection, CopyCommand copy) throws SQLException {
        Map<String, Fill> fills = fillsOf(connection, copy.table());
        String chosen = copy.columns().isEmpty() ? "*" : String.join(", ", copy.columns());
        List<TargetColumn> columns = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet none = statement.executeQuery("SELECT " + chosen + " FROM " + copy.table() + " LIMIT 0")) {
            ResultSetMetaData described = none.getMetaData();
            for (int index = 1; index <= described.getColumnCount(); index++) {
                String name = described.getColumnName(index);
                columns.add(new TargetColumn(
                        name,
                        Set.of(Types.CHAR, Types.VARCHAR).contains(described.getColumnType(index)),
                        fills.getOrDefault(name, Fill.NONE)));
            }
        }
        return columns;
    }

    private static Map<String, Fill> fillsOf(Connection connection, String table) throws SQLException {
        Map<String, Fill> fills = new HashMap<>();
        try (PreparedStatement query = connection.prepareStatement(FILLS)) {
            query.setString(1, table);
            try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                    fills.put(rows.getString(1), Fill.valueOf(rows.getString(2)));
                }
            }
        }
        return fills;
    }

    String quoted() {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
