package dev.millrace.firehose.destinations.redshift;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/**
 * Sends rows through COPY FROM STDIN, in order. The database fills only the columns that a COPY does not name, so a row
 * with other columns than the one before starts another COPY.
 *
 * <p>A failure leaves the connection in the middle of a copy, so it must be closed.
 */
final class CopyWriter {
    private final Connection connection;
    private final String table;
    private final LoadFormat format;
    private final boolean csv;

    private final List<TargetColumn> rowColumns = new ArrayList<>();
    private final StringBuilder row = new StringBuilder();
    private @Nullable Running running;

    private record Running(List<TargetColumn> columns, PGCopyOutputStream stream, Writer out) {}

    CopyWriter(Connection connection, String table, LoadFormat format) {
        this.connection = connection;
        this.table = table;
        this.format = format;
        this.csv = format.kind() == LoadFormat.Kind.CSV;
    }

    /** Adds a field to the row. A CSV field is passed unchanged, with its quotes. */
    void addField(TargetColumn column, @Nullable String value) {
        if (!rowColumns.isEmpty()) {
            row.append(csv ? format.delimiter() : '\t');
        }
        rowColumns.add(column);
        if (value == null) {
            row.append(csv ? "" : "\\N");
        } else if (csv) {
            // Before version 18, a row of a backslash and a dot ends the data. Empty quotes in front make it a value.
            row.append(row.isEmpty() && value.startsWith("\\") ? "\"\"" : "").append(value);
        } else {
            row.append(value.replace("\\", "\\\\")
                    .replace("\t", "\\t")
                    .replace("\n", "\\n")
                    .replace("\r", "\\r"));
        }
    }

    void endRow() throws SQLException, IOException {
        if (running != null && !running.columns().equals(rowColumns)) {
            finish();
        }
        if (rowColumns.isEmpty()) {
            // A COPY must name a column.
            try (Statement statement = connection.createStatement()) {
                statement.execute("INSERT INTO " + table + " DEFAULT VALUES");
            }
            return;
        }
        if (running == null) {
            running = start(List.copyOf(rowColumns));
        }
        running.out().append(row).append('\n');
        rowColumns.clear();
        row.setLength(0);
    }

    /** Returns once the database has taken every row so far. */
    void finish() throws SQLException, IOException {
        if (running != null) {
            running.out().flush();
            running.stream().endCopy();
            running = null;
        }
    }

    private Running start(List<TargetColumn> columns) throws SQLException {
        String statement = "COPY " + table + " (" + names(columns) + ") FROM STDIN";
        if (csv) {
            String text = names(columns.stream().filter(TargetColumn::holdsText).toList());
            statement += " (FORMAT csv, DELIMITER '" + format.delimiter() + "'"
                    + (text.isEmpty() ? "" : ", FORCE_NOT_NULL (" + text + ")") + ")";
        }
        PGCopyOutputStream stream = new PGCopyOutputStream(connection.unwrap(PGConnection.class), statement);
        return new Running(columns, stream, new BufferedWriter(new OutputStreamWriter(stream, UTF_8)));
    }

    private static String names(List<TargetColumn> columns) {
        return columns.stream().map(TargetColumn::quoted).collect(joining(", "));
    }
}
