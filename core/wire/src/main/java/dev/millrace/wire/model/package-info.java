/**
 * Binds control-plane requests and replies to the AWS SDK's classes, and checks the constraints of AWS's API models
 * with AWS's messages.
 */
package dev.millrace.wire.model;
