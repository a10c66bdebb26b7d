package dev.millrace.firehose.destinations.redshift;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.base.ExplainedException;
import dev.millrace.firehose.destinations.redshift.TargetColumn.Fill;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Loads the staged objects of one batch into PostgreSQL, which cannot read S3. As in Redshift, an empty field is null
 * unless its column holds text. A column that a row has no value for is left to the database.
 */
final class PostgresLoad {
    // More than the largest record.
    private static final int MAX_ROW_CHARS = 12 << 20;

    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private final LoadFormat format;
    private final CopyWriter out;
    private final List<TargetColumn> columns;
    private final boolean columnsAreListed;

    // The column of each field. The first row decides, so a later row that lacks a field is an error.
    private @Nullable List<TargetColumn> positions;

    PostgresLoad(Connection connection, CopyCommand copy, LoadFormat format) throws SQLException {
        this.format = format;
        out = new CopyWriter(connection, copy.table(), format);
        columnsAreListed = !copy.columns().isEmpty();
        List<TargetColumn> all = TargetColumn.of(connection, copy);
        columns = columnsAreListed ? all : without(Fill.GENERATED, all);
    }

    /** A failure leaves the connection in the middle of the copy, so it must be closed. */
    void load(InputStream object) throws SQLException, IOException {
        Reader in = new BufferedReader(
                new InputStreamReader(format.gzip() ? new GZIPInputStream(object) : object, UTF_8.newDecoder()));
        switch (format.kind()) {
            case CSV -> copyCsv(in);
            case DELIMITED -> copyLines(in);
            case JSON -> copyObjects(in);
        }
        out.finish();
    }

    /** Only finds where fields end. Their quotes stay, for the database to read. */
    private void copyCsv(Reader in) throws SQLException, IOException {
        List<String> fields = new ArrayList<>();
        StringBuilder field = new StringBuilder();
        int rowChars = 0;
        boolean quoted = false;
        for (int previous = 0, next = 0; next >= 0; previous = next) {
            next = in.read();
            quoted ^= next == '"';
            if (next >= 0 && (quoted || (next != '\n' && next != '\r'))) {
                requireShortRow(++rowChars);
                if (quoted || next != format.delimiter()) {
                    field.append((char) next);
                } else {
                    fields.add(field.toString());
                    field.setLength(0);
                }
            } else if (quoted) {
                throw new ExplainedException("A quoted field has no end");
            } else if (next < 0 ? rowChars > 0 : !(previous == '\r' && next == '\n')) {
                fields.add(field.toString());
                copyFields(fields);
                fields.clear();
                field.setLength(0);
                rowChars = 0;
            }
        }
    }

    private void copyLines(Reader in) throws SQLException, IOException {
        Pattern delimiter = Pattern.compile(Pattern.quote(String.valueOf(format.delimiter())));
        StringBuilder line = new StringBuilder();
        for (int next = 0; next >= 0; ) {
            next = in.read();
            if (next >= 0 && next != '\n') {
                requireShortRow(line.append((char) next).length());
                continue;
            }
            String[] fields = delimiter.split(line.toString().replaceFirst("\r$", ""), -1);
            if (fields.length > 1 || !fields[0].isEmpty()) {
                copyFields(List.of(fields));
            }
            line.setLength(0);
        }
    }

    private void copyFields(List<String> fields) throws SQLException, IOException {
        if (positions == null) {
            List<TargetColumn> fewer = without(Fill.SEQUENCE, columns);
            positions = !columnsAreListed && fields.size() == fewer.size() ? fewer : columns;
        }
        if (fields.size() != positions.size()) {
            throw new ExplainedException(
                    "A row has " + fields.size() + " fields, and " + positions.size() + " are expected");
        }
        for (int index = 0; index < fields.size(); index++) {
            TargetColumn column = positions.get(index);
            String field = fields.get(index);
            boolean isNull = field.isEmpty()
                    ? !column.holdsText()
                    : format.kind() == LoadFormat.Kind.DELIMITED && field.equals("\\N");
            add(column, isNull ? null : field);
        }
        out.endRow();
    }

    private void copyObjects(Reader in) throws SQLException, IOException {
        try (JsonParser parser = JSON.createParser(in)) {
            while (parser.nextToken() != null) {
                JsonNode object = JSON.readTree(parser);
                if (!object.isObject()) {
                    throw new ExplainedException("A record is not a JSON object");
                }
                for (TargetColumn column : columns) {
                    JsonNode value = object.path(column.name());
                    // A null for a column without a default keeps the row in the running COPY.
                    if (!value.isMissingNode() || column.fill() == Fill.NONE) {
                        add(column, value.isContainerNode() ? value.toString() : value.asText(null));
                    }
                }
                out.endRow();
            }
        } catch (JsonProcessingException e) {
            // The parser's message would quote the record.
            throw new ExplainedException("A record is not valid JSON");
        }
    }

    private void add(TargetColumn column, @Nullable String value) {
        if (column.fill() != Fill.GENERATED && (value != null || column.fill() != Fill.SEQUENCE)) {
            out.addField(column, value);
        }
    }

    private static void requireShortRow(int chars) throws IOException {
        if (chars > MAX_ROW_CHARS) {
            throw new ExplainedException("A row is longer than 12 MB. Does each record end in a line feed?");
        }
    }

    private static List<TargetColumn> without(Fill fill, List<TargetColumn> columns) {
        return columns.stream().filter(column -> column.fill() != fill).toList();
    }
}
