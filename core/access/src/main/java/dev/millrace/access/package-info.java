/**
 * Authorization: who a caller is, what users and roles may do, and the audit log. {@code Access} implements the guard
 * that every protocol calls. Work that outlives a call, such as a delivery, acts through an {@code Authority}.
 */
package dev.millrace.access;
