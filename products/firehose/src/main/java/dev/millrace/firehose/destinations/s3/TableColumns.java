package dev.millrace.firehose.destinations.s3;

import dev.millrace.base.json.Jackson;
import dev.millrace.firehose.columnar.HiveType;
import dev.millrace.firehose.model.Settings;
import dev.millrace.glue.catalog.Metastore;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a batch is converted by, or why there are none. This is part of a stored format.
 *
 * @param code what follows "DataFormatConversion." in the error output, if there is a problem
 */
record TableColumns(
        long version,
        Map<String, String> columns,
        String code,
        @Nullable String problem) {
    static TableColumns of(Metastore.Layout layout) {
        return new TableColumns(layout.version(), layout.columns(), "", null);
    }

    static TableColumns of(Settings pinned) {
        return pinned.as(TableColumns.class, json -> Jackson.mapper().convertValue(json, TableColumns.class));
    }

    static TableColumns missing(String code, String problem) {
        return new TableColumns(0, Map.of(), code, problem);
    }

    Settings pinned() {
        return Jackson.mapper().convertValue(this, Settings.class);
    }

    HiveType type() {
        return HiveType.ofTable(columns);
    }
}
