// The id of the transaction that runs a user's query, if that is still running. $mark is the random tag that it was
// started with.
SHOW TRANSACTIONS YIELD transactionId, metaData
WHERE metaData.query = $mark
RETURN transactionId
