package dev.millrace.objects;

import dev.millrace.base.DestinationException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/** Buckets whose failures are {@link DestinationException}s, so that a delivery can tell them from its own. */
public record DestinationBuckets(Buckets buckets) implements Buckets {
    private interface Call<T> {
        T run() throws IOException;
    }

    private interface Action {
        void run() throws IOException;
    }

    @Override
    public Optional<String> validate(ObjectId name) {
        return buckets.validate(name);
    }

    @Override
    public void require(ObjectId example, WriteOptions options) throws IOException {
        run(example, () -> buckets.require(example, options));
    }

    @Override
    public void expect(ObjectId example) {
        buckets.expect(example);
    }

    @Override
    public void createFor(ObjectId example) throws IOException {
        run(example, () -> buckets.createFor(example));
    }

    @Override
    public ObjectWriter write(ObjectId object, WriteOptions options) throws IOException {
        ObjectWriter writer = call(object, () -> buckets.write(object, options));
        return new ObjectWriter() {
            @Override
            public void commit() throws IOException {
                run(object, writer::commit);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                run(object, () -> writer.write(bytes, offset, length));
            }

            @Override
            public void close() {
                writer.close();
            }
        };
    }

    @Override
    public boolean confirm(ObjectId object) throws IOException {
        return call(object, () -> buckets.confirm(object));
    }

    @Override
    public OptionalLong size(ObjectId object) throws IOException {
        return call(object, () -> buckets.size(object));
    }

    /** A missing object is still a {@link NoSuchFileException}, with a {@link DestinationException} as its cause. */
    @Override
    public InputStream read(ObjectId object, long offset) throws IOException {
        InputStream content;
        try {
            content = buckets.read(object, offset);
        } catch (NoSuchFileException e) {
            NoSuchFileException missing = new NoSuchFileException(e.getFile());
            missing.initCause(
                    new DestinationException("An object in the bucket " + object.bucket() + " does not exist"));
            throw missing;
        } catch (IOException e) {
            throw ofDestination(object, e);
        }
        return new FilterInputStream(content) {
            @Override
            public int read() throws IOException {
                return call(object, content::read);
            }

            @Override
            public int read(byte[] bytes, int start, int length) throws IOException {
                return call(object, () -> content.read(bytes, start, length));
            }

            @Override
            public long skip(long count) throws IOException {
                return call(object, () -> content.skip(count));
            }
        };
    }

    @Override
    public void delete(ObjectId object) throws IOException {
        run(object, () -> buckets.delete(object));
    }

    @Override
    public void forEach(ObjectId prefix, Visitor visitor) throws IOException {
        run(prefix, () -> buckets.forEach(prefix, visitor));
    }

    @Override
    public void discardUnfinished(ObjectId prefix, Predicate<ObjectId> chosen) throws IOException {
        run(prefix, () -> buckets.discardUnfinished(prefix, chosen));
    }

    @Override
    public void close() {
        buckets.close();
    }

    private static void run(ObjectId subject, Action action) throws DestinationException {
        call(subject, () -> {
            action.run();
            return true;
        });
    }

    private static <T> T call(ObjectId subject, Call<T> call) throws DestinationException {
        try {
            return call.run();
        } catch (IOException e) {
            throw ofDestination(subject, e);
        }
    }

    /** The message leaves out the key, which may hold values of records. */
    private static DestinationException ofDestination(ObjectId subject, IOException failure) {
        return failure instanceof DestinationException known
                ? known
                : new DestinationException("Cannot use the bucket " + subject.bucket(), failure);
    }
}
