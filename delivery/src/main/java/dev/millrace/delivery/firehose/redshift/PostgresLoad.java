package dev.millrace.delivery.firehose.redshift;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Reader;
import java.io.Writer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/**
 * Loads staged objects into PostgreSQL, which cannot read S3, through COPY FROM STDIN. As in Redshift, an empty field is
 * null unless its column holds text.
 */
final class PostgresLoad {
    // Redshift's limit for a row.
    private static final int MAX_ROW_CHARS = 4 << 20;

    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(com.fasterxml.jackson.databind.cfg.JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private final Connection connection;
    private final LoadFormat format;
    private final String target;
    private final List<Column> columns = new ArrayList<>();

    private record Column(String name, boolean holdsText) {
        String quoted() {
            return '"' + name.replace("\"", "\"\"") + '"';
        }
    }

    PostgresLoad(Connection connection, Copy copy, LoadFormat format) throws SQLException {
        this.connection = connection;
        this.format = format;
        String chosen = copy.columns().isEmpty() ? "*" : String.join(", ", copy.columns());
        try (Statement statement = connection.createStatement();
                ResultSet none = statement.executeQuery("SELECT " + chosen + " FROM " + copy.table() + " LIMIT 0")) {
            ResultSetMetaData described = none.getMetaData();
            for (int index = 1; index <= described.getColumnCount(); index++) {
                columns.add(new Column(
                        described.getColumnName(index),
                        Set.of(Types.CHAR, Types.VARCHAR).contains(described.getColumnType(index))));
            }
        }
        this.target = "COPY " + copy.table()
                + columns.stream().map(Column::quoted).collect(joining(", ", " (", ") FROM STDIN"));
    }

    /** A failure leaves the connection in the middle of the copy, so it must be closed. */
    void load(InputStream object) throws SQLException, IOException {
        Reader in = new BufferedReader(
                new InputStreamReader(format.gzip() ? new GZIPInputStream(object) : object, UTF_8.newDecoder()));
        PGCopyOutputStream copy = new PGCopyOutputStream(connection.unwrap(PGConnection.class), target + options());
        Writer out = new BufferedWriter(new OutputStreamWriter(copy, UTF_8));
        switch (format.kind()) {
            case CSV -> copyCsv(in, out);
            case DELIMITED -> copyLines(in, out);
            case JSON -> copyObjects(in, out);
        }
        out.flush();
        copy.endCopy();
    }

    private String options() {
        if (format.kind() != LoadFormat.Kind.CSV) {
            return "";
        }
        String text =
                columns.stream().filter(Column::holdsText).map(Column::quoted).collect(joining(", "));
        return " (FORMAT csv, DELIMITER '" + format.delimiter() + "'"
                + (text.isEmpty() ? "" : ", FORCE_NOT_NULL (" + text + ")") + ")";
    }

    /** Before version 18, a row of a backslash and a dot ends the data. Empty quotes in front make it a value. */
    private static void copyCsv(Reader in, Writer out) throws IOException {
        boolean quoted = false;
        boolean startsRow = true;
        for (int next = in.read(); next >= 0; next = in.read()) {
            if (startsRow && next == '\\') {
                out.write("\"\"");
            }
            out.write(next);
            quoted ^= next == '"';
            startsRow = !quoted && (next == '\n' || next == '\r');
        }
    }

    private void copyLines(Reader in, Writer out) throws IOException {
        Pattern delimiter = Pattern.compile(Pattern.quote(String.valueOf(format.delimiter())));
        StringBuilder line = new StringBuilder();
        for (int next = 0; next >= 0; ) {
            next = in.read();
            if (next >= 0 && next != '\n') {
                if (line.append((char) next).length() > MAX_ROW_CHARS) {
                    throw new IOException("A row is longer than 4 MB. Does each record end in a line feed?");
                }
                continue;
            }
            String[] fields = delimiter.split(line.toString().replaceFirst("\r$", ""), -1);
            if (fields.length > 1 || !fields[0].isEmpty()) {
                writeRow(out, fields.length, index -> isNull(fields[index], index) ? null : fields[index]);
            }
            line.setLength(0);
        }
    }

    private boolean isNull(String field, int index) {
        return field.equals("\\N")
                || (field.isEmpty()
                        && index < columns.size()
                        && !columns.get(index).holdsText());
    }

    private void copyObjects(Reader in, Writer out) throws IOException {
        try (JsonParser parser = JSON.createParser(in)) {
            while (parser.nextToken() != null) {
                JsonNode object = JSON.readTree(parser);
                if (!object.isObject()) {
                    throw new IOException("A record is not a JSON object");
                }
                writeRow(out, columns.size(), index -> {
                    JsonNode value = object.path(columns.get(index).name());
                    return value.isContainerNode() ? value.toString() : value.asText(null);
                });
            }
        } catch (JsonProcessingException e) {
            // Its message would quote the record.
            throw new IOException("A record is not valid JSON");
        }
    }

    /** Writes PostgreSQL's text format. */
    private static void writeRow(Writer out, int count, IntFunction<@Nullable String> fields) throws IOException {
        for (int index = 0; index < count; index++) {
            String field = fields.apply(index);
            out.write(
                    field == null
                            ? "\\N"
                            : field.replace("\\", "\\\\")
                                    .replace("\t", "\\t")
                                    .replace("\n", "\\n")
                                    .replace("\r", "\\r"));
            out.write(index == count - 1 ? '\n' : '\t');
        }
    }
}
