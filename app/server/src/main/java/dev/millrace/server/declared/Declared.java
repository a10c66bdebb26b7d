package dev.millrace.server.declared;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.wire.Caller;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkPojo;

/** Something that must exist, and how to create and change it. Its methods fail with the {@link AwsException} that a client would get. */
public interface Declared {
    /** Returns words such as "the stream 'orders'". */
    String title();

    /** Identifies the resource within its account and region. The id is part of a stored key. */
    String id();

    /** Returns the request that creates it. */
    SdkPojo request();

    /** Returns the entry's settings, in the form that {@link EntryJson} describes. */
    ObjectNode members();

    Optional<Found> find(ServiceApis apis, Caller caller);

    default void create(ServiceApis apis, Caller caller) {
        apis.call(caller, request());
    }

    /**
     * Returns the calls that would make the changes, without making them. Changes that it does not take are refused.
     */
    List<SdkPojo> updates(Found found, Changes changes);

    /** Makes one of the calls that {@link #updates} returned. */
    default void update(ServiceApis apis, Caller caller, SdkPojo update, Changes changes) {
        apis.call(caller, update);
    }

    /**
     * The current state of a resource.
     *
     * @param instance tells it from an earlier one of the same name
     * @param version what an update must name, or "" if it names none
     */
    record Found(String arn, String instance, String version, ObjectNode members) {}
}
