package dev.millrace.wire.http;

enum Version {
    HTTP_1,
    HTTP_2
}
