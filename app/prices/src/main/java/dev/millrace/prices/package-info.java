/**
 * Estimates what a workload would cost on AWS. {@code StreamPrices} prices each plan for one stream, and
 * {@code AccountPlans} finds the cheapest combination for an account. The prices themselves are in {@code Rate}.
 */
package dev.millrace.prices;
