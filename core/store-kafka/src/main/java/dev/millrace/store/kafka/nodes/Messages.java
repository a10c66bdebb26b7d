package dev.millrace.store.kafka.nodes;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.base.Reason;
import dev.millrace.store.StoreException;
import dev.millrace.store.kafka.client.Clients;
import dev.millrace.store.kafka.client.ConsumerThread;
import dev.millrace.store.kafka.client.Framing;
import dev.millrace.store.kafka.client.Outbox;
import dev.millrace.store.kafka.client.TopicNames;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries broadcasts, queries and answers between the nodes, through one partition that all of them read from its end.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A message may be lost.
public final class Messages implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Messages.class);
    private static final Duration LONG_POLL = Duration.ofMillis(500);
    private static final UUID NO_QUERY = new UUID(0, 0);
    private static final byte[] NO_ANSWER = {};
    private static final byte[] NO_KEY = {};

    private final TopicPartition partition;
    private final Outbox outbox;
    private final Membership membership;
    private final Consumer<byte[], byte[]> consumer;
    private final ConsumerThread tailer;
    private final AnswerCipher cipher = new AnswerCipher();
    private final Map<String, Handler> handlers = new ConcurrentHashMap<>();
    private final Map<UUID, Asked> asked = new ConcurrentHashMap<>();

    /** Takes the body of a broadcast or a query, and returns the body of the answer. */
    interface Handler {
        CompletionStage<byte[]> handle(byte[] body);
    }

    private record Asked(Set<UUID> awaited, List<byte[]> answers, CompletableFuture<Void> done) {
        void checkDone() {
            if (awaited.isEmpty()) {
                done.complete(null);
            }
        }
    }

    public Messages(Clients clients, TopicNames names, Outbox outbox, Membership membership) {
        this.partition = names.messages();
        this.outbox = outbox;
        this.membership = membership;
        consumer = clients.consumer("messages", LONG_POLL, true);
        tailer = new ConsumerThread(
                "messages", consumer, () -> consumer.poll(LONG_POLL).forEach(this::receive));
        membership.onChange(() -> asked.values().forEach(this::stopAwaitingThoseGone));
    }

    /** Call this before the node joins, so that it misses no query. */
    public void start() {
        consumer.assign(Set.of(partition));
        consumer.seek(
                partition, requireNonNull(consumer.endOffsets(Set.of(partition)).get(partition)));
        tailer.start();
    }

    void handle(String subject, Handler handler) {
        handlers.put(subject, handler);
    }

    void tell(String subject, byte[] body) {
        send(Message.BROADCAST, NO_QUERY, subject, body, NO_KEY);
    }

    CompletableFuture<List<byte[]>> ask(String subject, byte[] body, Duration timeout) {
        UUID id = UUID.randomUUID();
        Asked query = new Asked(
                new CopyOnWriteArraySet<>(membership.others()),
                new CopyOnWriteArrayList<>(),
                new CompletableFuture<>());
        asked.put(id, query);
        stopAwaitingThoseGone(query);
        return send(Message.QUERY, id, subject, body, cipher.publicKey())
                .thenCompose(sent -> query.done().completeOnTimeout(null, timeout.toMillis(), TimeUnit.MILLISECONDS))
                .whenComplete((done, failure) -> asked.remove(id))
                .thenApply(done -> List.copyOf(query.answers()));
    }

    private void stopAwaitingThoseGone(Asked query) {
        query.awaited().retainAll(membership.others());
        query.checkDone();
    }

    private void receive(ConsumerRecord<byte[], byte[]> record) {
        try {
            Message message = Framing.decode(record, Message::decode);
            if (message.kind() == Message.ANSWER) {
                takeAnswer(message);
            } else if (!message.sender().equals(membership.self())) {
                pass(message);
            }
        } catch (StoreException e) {
            LOG.warn("A message is ignored: {}", e.getMessage());
        }
    }

    private void takeAnswer(Message answer) {
        Asked query = asked.get(answer.query());
        if (query != null) {
            byte[] body =
                    answer.publicKey().length == 0 ? answer.body() : cipher.decrypt(answer.body(), answer.publicKey());
            if (body.length > 0) {
                query.answers().add(body);
            }
            query.awaited().remove(answer.sender());
            query.checkDone();
        }
    }

    /** A node that is still starting, or is of another release, may not know the subject. It must answer even so. */
    private void pass(Message message) {
        Handler handler = handlers.getOrDefault(message.subject(), body -> completedFuture(NO_ANSWER));
        completedFuture(message.body())
                .thenCompose(handler::handle)
                .exceptionally(failure -> {
                    LOG.warn("Cannot act on a message about {}: {}", message.subject(), Reason.of(failure));
                    return NO_ANSWER;
                })
                .thenAccept(answer -> {
                    if (message.kind() == Message.QUERY) {
                        answer(message, answer);
                    }
                });
    }

    private void answer(Message query, byte[] body) {
        boolean encrypts = query.publicKey().length > 0;
        send(
                Message.ANSWER,
                query.query(),
                query.subject(),
                encrypts ? cipher.encrypt(body, query.publicKey()) : body,
                encrypts ? cipher.publicKey() : NO_KEY);
    }

    private CompletableFuture<Long> send(byte kind, UUID query, String subject, byte[] body, byte[] publicKey) {
        return outbox.send(partition, new Message(kind, membership.self(), query, subject, body, publicKey).encode());
    }

    @Override
    public void close() {
        tailer.close();
    }
}
