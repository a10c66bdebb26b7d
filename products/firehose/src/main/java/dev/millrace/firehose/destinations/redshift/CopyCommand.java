package dev.millrace.firehose.destinations.redshift;

import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.objects.ObjectId;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A validated CopyCommand. Its parts become SQL, so only forms that cannot end the statement are accepted. */
final class CopyCommand {
    private static final String NAME = "(?:[\\p{L}_][\\p{L}\\p{N}_$]*+|\"(?:[^\"\\x00]++|\"\")++\")";
    private static final Pattern ONE_NAME = Pattern.compile(NAME);
    private static final Pattern TABLE = Pattern.compile(NAME + "(?:\\." + NAME + "){0,2}");
    private static final Pattern COLUMNS = Pattern.compile("\\s*+(?:" + NAME + "(?:\\s*+,\\s*+" + NAME + ")*+)?\\s*+");

    // A backslash before a quote would end a literal on one server and not on another.
    private static final Pattern OPTION = Pattern.compile("\\G\\s*+(\\w++|'(?:[^'\\\\\\x00]++|''|\\\\[^'\\x00])*+')");

    private final String table;
    private final String columns;
    private final List<String> options = new ArrayList<>();

    /** Throws AWS's error for any other form. */
    CopyCommand(RedshiftSettings.Command command) {
        table = command.dataTableName().strip();
        columns = command.dataTableColumns().strip();
        FirehoseErrors.require(
                TABLE.matcher(table).matches(),
                "DataTableName must be the name of a table, perhaps after that of its schema.");
        FirehoseErrors.require(
                COLUMNS.matcher(columns).matches(), "DataTableColumns must be names with commas between them.");
        String text = command.copyOptions().strip().replaceFirst(";$", "").strip();
        int end = 0;
        for (Matcher next = OPTION.matcher(text); next.find(); end = next.end()) {
            options.add(next.group(1));
        }
        FirehoseErrors.require(
                end == text.length(),
                "CopyOptions must consist of words, numbers and text in single quotes. It does not from character "
                        + (end + 1) + " on.");
    }

    String table() {
        return table;
    }

    /** Returns an empty list if all of the table's columns are loaded. */
    List<String> columns() {
        return ONE_NAME.matcher(columns).results().map(MatchResult::group).toList();
    }

    List<String> options() {
        return options;
    }

    /** Returns the COPY statement for Redshift itself. */
    String statement(ObjectId manifest, String roleArn) {
        return ("COPY " + table + (columns.isEmpty() ? "" : " (" + columns + ")") + " FROM "
                        + literal(manifest.toString()) + " CREDENTIALS " + literal("aws_iam_role=" + roleArn)
                        + " MANIFEST " + String.join(" ", options))
                .strip();
    }

    private static String literal(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }
}
