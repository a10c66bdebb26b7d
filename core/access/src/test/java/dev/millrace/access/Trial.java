package dev.millrace.access;

import dev.millrace.access.policy.Policy;
import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Credential;
import dev.millrace.wire.auth.Refusal;
import io.netty.util.NetUtil;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;

/** One request of a user to read a stream, with all that bears on it. Tests change what they are about. */
final class Trial {
    static final String OWNER = "111111111111";
    static final String OTHER = "222222222222";
    static final Arn STREAM = new Arn("kinesis", new Scope(OWNER, "eu-west-1"), "stream/orders");

    String account = OWNER;
    String name = "user/team/ann";
    String action = "kinesis:GetRecords";
    String source = "192.0.2.10";
    List<Policy> ofIdentity = List.of();
    Policy ofResource;

    /** Returns why the request is denied, or "allowed". */
    String outcome() {
        InstantSource clock = InstantSource.fixed(Instant.parse("2030-06-15T12:00:00Z"));
        String arn = "arn:aws:iam::" + account + ":" + name;
        Principal principal = new Principal(arn, Map.of("Team", "orders", "Wild", "*"), ofIdentity);
        Access access = new Access(new Audit(line -> {}, clock), clock);
        access.define(new Identities(
                Map.of("key", new Identities.User(new Credential("key", "secret", null, null, arn), principal)),
                Map.of(),
                OWNER));
        access.registerAttributes(
                "kinesis",
                stream -> new ResourceAttributes(stream, ofResource, () -> Map.of("Team", "orders", "size", "10")));
        try {
            access.require(
                    new Caller(
                            new Scope(account, "eu-west-1"),
                            arn,
                            "key",
                            NetUtil.createInetAddressFromIpAddressString(source),
                            true),
                    Permission.on(action, STREAM)
                            .withConditionKeys(
                                    Map.of("aws:tagkeys", List.of("a", "b"), "aws:requesttag/a", List.of("1"))));
            return "allowed";
        } catch (Refusal e) {
            return e.getMessage();
        }
    }

    boolean isAllowed() {
        return outcome().equals("allowed");
    }
}
