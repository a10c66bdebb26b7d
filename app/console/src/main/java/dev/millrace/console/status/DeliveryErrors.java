package dev.millrace.console.status;

import dev.millrace.access.keys.Keys;
import dev.millrace.console.routing.Viewer;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.streams.catalog.Catalog;

/** Decides who may see why a delivery fails. A function or a destination may quote records in its errors. */
public record DeliveryErrors(Catalog catalog, Keys keys) {
    private static final String WITHHELD =
            "The cause is shown to those who may read the records. The server's log has a summary of it";

    /** Returns the reason if the viewer could get at the records anyway. May block. */
    public String shownTo(Viewer viewer, DeliverySummary delivery, String reason) {
        return !viewer.actor().isChecked() || mayRead(viewer, delivery) ? reason : WITHHELD;
    }

    /** A caller who may change a Firehose stream's destination can send its records anywhere, and so may see them. */
    private boolean mayRead(Viewer viewer, DeliverySummary delivery) {
        StreamReference source = delivery.source();
        return source == null
                ? viewer.may(delivery.describe().withAction("firehose:UpdateDestination"))
                : catalog.find(source.stream(), source.log())
                        .map(stream -> viewer.mayRead(stream, keys))
                        .orElseGet(() -> viewer.may(Viewer.toRead(source.stream())));
    }
}
