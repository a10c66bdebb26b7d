package dev.millrace.examples.payments;

import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Stands for your database, and like it fails now and then. There, each method would be one transaction. */
final class Ledger {
    private static final int FAILS_EVERY = 250;

    private final Set<Integer> booked = new HashSet<>();
    private final Map<String, Long> balances = new TreeMap<>();
    private final Set<String> rejected = new TreeSet<>();
    private int calls;

    /** Idempotent: the id is stored together with its effect, so a payment that comes again changes nothing. */
    synchronized void book(Payment payment) throws IOException {
        if (++calls % FAILS_EVERY == 0) {
            throw new IOException("the ledger is busy");
        }
        if (booked.add(payment.id())) {
            balances.merge(payment.account(), payment.cents(), Long::sum);
        }
    }

    synchronized void reject(String text) {
        rejected.add(text);
    }

    @Override
    public synchronized String toString() {
        return "Booked %d payments: %s%nRejected: %s".formatted(booked.size(), balances, rejected);
    }
}
