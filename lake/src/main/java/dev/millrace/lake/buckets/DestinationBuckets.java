package dev.millrace.lake.buckets;

import static java.util.Objects.requireNonNull;

import dev.millrace.lake.DestinationException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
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
    public Optional<String> objectionTo(ObjectId name) {
        return buckets.objectionTo(name);
    }

    @Override
    public void require(ObjectId example, WriteOptions options) throws IOException {
        run(() -> buckets.require(example, options));
    }

    @Override
    public void expect(ObjectId example) {
        buckets.expect(example);
    }

    @Override
    public void createFor(ObjectId example) throws IOException {
        run(() -> buckets.createFor(example));
    }

    @Override
    public ObjectWriter write(ObjectId object, WriteOptions options) throws IOException {
        ObjectWriter writer = call(() -> buckets.write(object, options));
        return new ObjectWriter() {
            @Override
            public void commit() throws IOException {
                run(writer::commit);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                run(() -> writer.write(bytes, offset, length));
            }

            @Override
            public void close() {
                writer.close();
            }
        };
    }

    @Override
    public boolean confirm(ObjectId object) throws IOException {
        return call(() -> buckets.confirm(object));
    }

    @Override
    public OptionalLong size(ObjectId object) throws IOException {
        return call(() -> buckets.size(object));
    }

    /** That an object is missing stays a {@link NoSuchFileException}, which gets the destination's failure as its cause. */
    @Override
    public InputStream read(ObjectId object, long offset) throws IOException {
        InputStream content;
        try {
            content = buckets.read(object, offset);
        } catch (NoSuchFileException e) {
            NoSuchFileException missing = new NoSuchFileException(e.getFile());
            missing.initCause(new DestinationException(object + " does not exist"));
            throw missing;
        } catch (IOException e) {
            throw ofDestination(e);
        }
        return new FilterInputStream(content) {
            @Override
            public int read() throws IOException {
                return call(content::read);
            }

            @Override
            public int read(byte[] bytes, int start, int length) throws IOException {
                return call(() -> content.read(bytes, start, length));
            }

            @Override
            public long skip(long count) throws IOException {
                return call(() -> content.skip(count));
            }
        };
    }

    @Override
    public void delete(ObjectId object) throws IOException {
        run(() -> buckets.delete(object));
    }

    @Override
    public void forEach(ObjectId prefix, Visitor visitor) throws IOException {
        run(() -> buckets.forEach(prefix, visitor));
    }

    @Override
    public void discardUnfinished(ObjectId prefix, Predicate<ObjectId> chosen) throws IOException {
        run(() -> buckets.discardUnfinished(prefix, chosen));
    }

    @Override
    public void close() {
        buckets.close();
    }

    private static void run(Action action) throws DestinationException {
        try {
            action.run();
        } catch (IOException e) {
            throw ofDestination(e);
        }
    }

    private static <T> T call(Call<T> call) throws DestinationException {
        try {
            return call.run();
        } catch (IOException e) {
            throw ofDestination(e);
        }
    }

    private static DestinationException ofDestination(IOException failure) {
        // The message of a FileSystemException may be the bare path.
        boolean bare = failure.getMessage() == null
                || (failure instanceof FileSystemException file && file.getReason() == null);
        return failure instanceof DestinationException known
                ? known
                : new DestinationException(bare ? failure.toString() : requireNonNull(failure.getMessage()), failure);
    }
}
