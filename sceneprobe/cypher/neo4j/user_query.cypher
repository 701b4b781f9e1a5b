// The transaction that runs the user's query with this $mark, if it is still running.
SHOW TRANSACTIONS YIELD transactionId, metaData
WHERE metaData.query = $mark
RETURN transactionId
