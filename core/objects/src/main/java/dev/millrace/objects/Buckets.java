package dev.millrace.objects;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/** Where objects live: in local directories, or on an S3 service. Any thread may use it, and every method may block. */
public interface Buckets extends AutoCloseable {
    /** Receives the objects of a listing. */
    interface Visitor {
        void visit(ObjectId object) throws IOException;
    }

    /** Returns why no object can have this name, if that is so. It does not block. */
    Optional<String> validate(ObjectId name);

    /**
     * Makes sure that objects like this one can be written.
     *
     * @throws UnusableDestinationException if it is missing or forbidden
     */
    void require(ObjectId example, WriteOptions options) throws IOException;

    /** Makes a bucket show before its first object, where buckets come into being on first use. */
    default void expect(ObjectId example) {}

    /** Creates the bucket for objects such as this, unless it exists. */
    void createFor(ObjectId example) throws IOException;

    ObjectWriter write(ObjectId object, WriteOptions options) throws IOException;

    /** Whether an object exists. If so it is durable, even if a crash cut its commit short. */
    boolean confirm(ObjectId object) throws IOException;

    OptionalLong size(ObjectId object) throws IOException;

    /**
     * Reads from an offset to the end.
     *
     * @throws NoSuchFileException if there is no such object
     */
    InputStream read(ObjectId object, long offset) throws IOException;

    /** Deletes an object, if it exists. */
    void delete(ObjectId object) throws IOException;

    /** Visits each object whose name starts like this. The visitor may delete it. */
    void forEach(ObjectId prefix, Visitor visitor) throws IOException;

    /** Frees what writers that crashed have left of objects whose names start like this, and that are chosen. */
    void discardUnfinished(ObjectId prefix, Predicate<ObjectId> chosen) throws IOException;

    @Override
    void close();
}
