package dev.millrace.outbound;

import dev.millrace.outbound.auth.Signer;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Owners;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.Outbound;
import java.time.InstantSource;

/** What a destination needs to call another server. {@code realClock} is for the times in tokens. */
public record OutboundClients(
        Outbound outbound,
        Endpoints endpoints,
        Secrets secrets,
        Signer signer,
        Owners owners,
        InstantSource realClock) {
    /** Returns it with only the endpoints that an account may use. */
    public OutboundClients of(String account) {
        return new OutboundClients(outbound, endpoints.of(account, owners), secrets, signer, owners, realClock);
    }
}
