package dev.millrace.glue.catalog;

import dev.millrace.glue.registry.GlueErrors;
import dev.millrace.wire.model.Shapes;
import java.util.Set;
import software.amazon.awssdk.core.SdkPojo;

/** The members of Glue's requests that ask for what this catalog does not have, such as links and transactions. */
final class UnsupportedMembers {
    private static final Set<String> MEMBERS = Set.of(
            "AttributesToGet",
            "Expression",
            "FederatedDatabase",
            "FederatedTable",
            "OpenTableFormatInput",
            "PartitionIndexes",
            "QueryAsOfTime",
            "ResourceShareType",
            "TargetDatabase",
            "TargetTable",
            "TransactionId",
            "UpdateOpenTableFormatInput",
            "ViewDefinition",
            "ViewUpdateAction");

    private UnsupportedMembers() {}

    static void refuseIn(SdkPojo... structures) {
        for (SdkPojo structure : structures) {
            for (String member : Shapes.membersSet(structure)) {
                if (MEMBERS.contains(member)) {
                    throw GlueErrors.invalidInput(member + " is not supported by Millrace.");
                }
            }
        }
    }
}
