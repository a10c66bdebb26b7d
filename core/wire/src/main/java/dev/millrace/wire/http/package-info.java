/**
 * The Netty server, which serves HTTP/1.1 and HTTP/2, plain and over TLS, on one port. It bounds the memory of requests
 * and replies, and passes each request to an {@code HttpHandler}.
 */
package dev.millrace.wire.http;
