package dev.millrace.server.routes;

import static java.util.stream.Collectors.toMap;

import dev.millrace.access.Actor;
import dev.millrace.base.Arn;
import dev.millrace.base.Futures;
import dev.millrace.console.routing.Viewer;
import dev.millrace.console.status.DeliveryErrors;
import dev.millrace.console.status.DeliveryMonitor;
import dev.millrace.console.status.DeliverySummary;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Input;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/**
 * Makes deliveries try at once to deliver all acknowledged records, and reports those that could not finish.
 *
 * <p>A flush covers the deliveries of the caller's account, or of all accounts for the operator. A delivery that the
 * caller may not describe is counted, but not named.
 *
 * @param threads where tasks may block
 */
public record FlushHandler(Dispatcher dispatcher, DeliveryMonitor deliveries, DeliveryErrors errors, Executor threads) {
    private static final double DEFAULT_SECONDS = 30;
    private static final double MAX_SECONDS = 3600;

    /** A delivery that has not caught up. */
    public record Unfinished(String delivery, String name, String reason) {}

    public CompletionStage<Members> answer(Actor caller, Request request) {
        double seconds = request.body().isReadable()
                ? Encoding.JSON.decode(request.body(), FlushHandler::readSeconds)
                : DEFAULT_SECONDS;
        return dispatcher
                .flush(job -> isCallers(caller, job), Duration.ofMillis(Math.round(seconds * 1000)))
                .thenApplyAsync(
                        remaining -> replyOf(remaining.size(), shownTo(new Viewer(caller), remaining)), threads);
    }

    /** Flushes all accounts for a caller in the same process, who may see everything. It blocks. */
    public List<Unfinished> flushAll(Duration timeout) {
        List<Dispatcher.Remainder> remaining = Futures.await(dispatcher.flush(job -> true, timeout));
        Map<String, DeliverySummary> byArn = deliveriesByArn();
        return remaining.stream()
                .map(left -> new Unfinished(
                        left.delivery(),
                        Optional.ofNullable(byArn.get(arnOf(left)))
                                .map(DeliverySummary::title)
                                .orElse(""),
                        left.reason()))
                .toList();
    }

    private List<Unfinished> shownTo(Viewer viewer, List<Dispatcher.Remainder> remaining) {
        Map<String, DeliverySummary> byArn = deliveriesByArn();
        return remaining.stream()
                .flatMap(left -> Stream.ofNullable(byArn.get(arnOf(left)))
                        .filter(delivery -> viewer.may(delivery.describe()))
                        .map(delivery -> new Unfinished(
                                left.delivery(), delivery.title(), errors.shownTo(viewer, delivery, left.reason()))))
                .toList();
    }

    private Map<String, DeliverySummary> deliveriesByArn() {
        return deliveries.all().stream()
                .filter(delivery -> delivery.kind() != DeliverySummary.Kind.BACKUP)
                .collect(toMap(DeliverySummary::job, delivery -> delivery));
    }

    /** The further jobs of a Firehose stream have a suffix, such as {@code #backup}. */
    private static String arnOf(Dispatcher.Remainder left) {
        return left.delivery().replaceFirst("#.*", "");
    }

    private static Members replyOf(int count, List<Unfinished> shown) {
        return out -> {
            out.name("complete").writeBoolean(count == 0);
            out.name("remaining").beginList();
            for (Unfinished left : shown) {
                out.beginStructure();
                out.name("delivery").writeString(left.delivery());
                out.name("name").writeString(left.name());
                out.name("reason").writeString(left.reason());
                out.endStructure();
            }
            out.endList();
            if (count > shown.size()) {
                out.name("hidden").writeLong(count - shown.size());
            }
        };
    }

    /** A job is named by its delivery's ARN. */
    private static boolean isCallers(Actor caller, String job) {
        return caller.isOf(caller.access().operatorAccount())
                || caller.isOf(Arn.parse(job).scope().account());
    }

    private static double readSeconds(Input in) throws IOException {
        double seconds = DEFAULT_SECONDS;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (!member.equals("timeoutSeconds")) {
                throw AwsException.validation("Unknown member '" + member + "'. A flush takes timeoutSeconds.");
            }
            seconds = in.readDouble();
        }
        if (seconds <= 0 || seconds > MAX_SECONDS) {
            throw AwsException.validation("timeoutSeconds must be above 0, and at most 3600.");
        }
        return seconds;
    }
}
