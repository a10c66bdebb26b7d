package dev.millrace.wire.http;

/** Tells a connection to finish the requests that it has begun, and then to close. */
enum DrainEvent {
    EVENT
}
