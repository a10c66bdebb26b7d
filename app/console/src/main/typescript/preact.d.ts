// The server gives Preact's module this name, beside the console's own files.
export * from "preact";
