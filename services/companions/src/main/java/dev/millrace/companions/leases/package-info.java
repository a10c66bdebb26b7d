/**
 * The subset of DynamoDB's API that the KCL uses for its lease tables. {@code LeaseService} registers the operations,
 * and {@code LeaseStore} keeps tables and items in the store's state.
 */
package dev.millrace.companions.leases;
