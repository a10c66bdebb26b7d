package dev.millrace.companions.leases;

import static dev.millrace.wire.AwsException.validation;

import dev.millrace.wire.AwsException;

/** The errors that more than one part of the lease store gives. */
final class LeaseErrors {
    private LeaseErrors() {}

    /** Refuses a request that DynamoDB would accept, but that no KCL sends. */
    static AwsException beyondLeases(String what) {
        return validation(what + " is not supported: Millrace is a lease store for the KCL, not DynamoDB.");
    }

    static AwsException noSuchTable(TableArn table) {
        return AwsException.client(
                "ResourceNotFoundException", "Requested resource not found: Table: " + table.name() + " not found");
    }
}
