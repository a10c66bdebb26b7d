/**
 * Parses and evaluates IAM policies. A policy with anything that cannot be evaluated is refused when it is read.
 * {@code Decision} combines the policies that apply to one {@code AuthorizationRequest}.
 */
package dev.millrace.access.policy;
