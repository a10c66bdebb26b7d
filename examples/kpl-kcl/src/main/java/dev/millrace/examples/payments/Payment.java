package dev.millrace.examples.payments;

/** The producer chooses the id. A sequence number would not do: a record that is sent twice gets two. */
record Payment(int id, String account, long cents) {
    /** Throws {@link IllegalArgumentException} if the text is not a payment. */
    static Payment parse(String text) {
        String[] fields = text.split(",", -1);
        if (fields.length != 3) {
            throw new IllegalArgumentException("expected ID,ACCOUNT,CENTS");
        }
        return new Payment(Integer.parseInt(fields[0]), fields[1], Long.parseLong(fields[2]));
    }

    String text() {
        return id + "," + account + "," + cents;
    }
}
