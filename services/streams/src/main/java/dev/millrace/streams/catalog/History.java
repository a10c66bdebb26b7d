package dev.millrace.streams.catalog;

/** The parts of a stream's past that affect its later limits and scaling. This is a stored format. */
public record History(
        RecentChanges modeSwitches,
        RecentChanges shardCountUpdates,
        Demand demand,
        RecentChanges encryptionStarts,
        RecentChanges encryptionStops) {
    public static final History NONE =
            new History(RecentChanges.NONE, RecentChanges.NONE, Demand.NONE, RecentChanges.NONE, RecentChanges.NONE);

    public History withModeSwitch(long nowMillis) {
        return new History(modeSwitches.plus(nowMillis), shardCountUpdates, demand, encryptionStarts, encryptionStops);
    }

    public History withShardCountUpdate(long nowMillis) {
        return new History(modeSwitches, shardCountUpdates.plus(nowMillis), demand, encryptionStarts, encryptionStops);
    }

    public History withDemand(Demand changed) {
        return new History(modeSwitches, shardCountUpdates, changed, encryptionStarts, encryptionStops);
    }

    public History withEncryptionStart(long nowMillis) {
        return new History(modeSwitches, shardCountUpdates, demand, encryptionStarts.plus(nowMillis), encryptionStops);
    }

    public History withEncryptionStop(long nowMillis) {
        return new History(modeSwitches, shardCountUpdates, demand, encryptionStarts, encryptionStops.plus(nowMillis));
    }
}
