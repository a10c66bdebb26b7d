package dev.millrace.base.metrics;

/** Some records, and the bytes of their data. It is stored as JSON in the properties of tables. */
public record Amount(long records, long bytes) {
    public static final Amount NONE = new Amount(0, 0);

    /** Adds up records. Not thread-safe. */
    public static final class Counter {
        private long records;
        private long bytes;

        public void add(int size) {
            records++;
            bytes += size;
        }

        public void add(Amount amount) {
            records += amount.records;
            bytes += amount.bytes;
        }

        public Amount total() {
            return new Amount(records, bytes);
        }
    }

    public Amount plus(Amount other) {
        return new Amount(records + other.records, bytes + other.bytes);
    }

    public Amount minus(Amount other) {
        return new Amount(Math.max(0, records - other.records), Math.max(0, bytes - other.bytes));
    }
}
