package dev.millrace.fuzz;

/** Words for the dictionaries of several targets. */
public final class Words {
    public static final String JSON = """
            {} [] "" ": ", null true false -0 0.5 1e999 1e-999 100e2147483647 1e-2147483647 1e99999999999
            2147483648 9223372036854775808 \\u0000 \\ud800 \\ud83d\\ude00 \\/ \\" == \357\273\277
            """;

    /** Tags, indefinite and huge lengths, and floats that are not numbers. */
    public static final String CBOR = """
            \301 \302 \303 \304\202 \305\202 \330\031 \331\1\0 \137 \177 \237 \277 \377 \366 \367 \370\377
            \132\177\377\377\377 \172\177\377\377\377 \233\377\377\377\377\377\377\377\377 \371\176\0 \371\174\0
            """;

    private Words() {}
}
