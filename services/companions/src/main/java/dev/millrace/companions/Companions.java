package dev.millrace.companions;

import dev.millrace.access.Access;
import dev.millrace.base.PeriodicWork;
import dev.millrace.companions.leases.LeaseService;
import dev.millrace.store.State;
import dev.millrace.wire.rpc.QueryProtocol;
import dev.millrace.wire.rpc.Service;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Executor;

/** The services that the KCL and the KPL call besides Kinesis. */
public final class Companions {
    private final LeaseService leases;
    private final QueryProtocol.Api identity;
    private final QueryProtocol.Api metrics;

    /** The handlers run on {@code workers}, where they may block. */
    public Companions(State state, Access access, InstantSource clock, Executor workers) {
        leases = new LeaseService(state, clock, workers);
        access.registerAttributes("dynamodb", leases::attributesOf);
        identity = Identity.api(workers);
        metrics = DiscardedMetrics.api(workers);
    }

    /** Returns the services that take JSON or CBOR. */
    public List<Service> services() {
        return List.of(leases.operations(), metrics.service());
    }

    public LeaseService leases() {
        return leases;
    }

    public PeriodicWork.Job housekeeping() {
        return leases.housekeeping();
    }

    /** Returns the services that use the query protocol. */
    public List<QueryProtocol.Api> queryApis() {
        return List.of(identity, metrics);
    }
}
