package dev.millrace.delivery.remote;

import dev.millrace.base.outbound.Outbound;
import java.time.InstantSource;

/** What a destination needs to call another server. {@code realClock} is for the times in tokens. */
public record Reach(
        Outbound outbound,
        Endpoints endpoints,
        Secrets secrets,
        Signer signer,
        Owners owners,
        InstantSource realClock) {
    /** Returns it with only the endpoints that an account may use. */
    public Reach of(String account) {
        return new Reach(outbound, endpoints.of(account, owners), secrets, signer, owners, realClock);
    }
}
