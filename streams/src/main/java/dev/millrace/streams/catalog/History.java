package dev.millrace.streams.catalog;

/** What a stream's past means for its future. This is a stored format. */
public record History(RecentChanges modeSwitches, RecentChanges shardCountUpdates, Demand demand) {
    public static final History NONE = new History(RecentChanges.NONE, RecentChanges.NONE, Demand.NONE);

    public History withModeSwitch(long nowMillis) {
        return new History(modeSwitches.plus(nowMillis), shardCountUpdates, demand);
    }

    public History withShardCountUpdate(long nowMillis) {
        return new History(modeSwitches, shardCountUpdates.plus(nowMillis), demand);
    }

    public History withDemand(Demand changed) {
        return new History(modeSwitches, shardCountUpdates, changed);
    }
}
