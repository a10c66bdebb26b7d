/**
 * The exactly-once batch loop: it decides when records are due, stores the intent, has the batch written, and advances. A product
 * gets a {@link dev.millrace.delivery.engine.Delivery} from the factory, and calls it with a source and a plan.
 */
package dev.millrace.delivery.engine;
