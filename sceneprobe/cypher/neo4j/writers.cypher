// The transactions that hold, or wait for, the writers' lock, as far as this user may see them.
SHOW TRANSACTIONS YIELD transactionId, metaData
WHERE metaData.app = 'sceneprobe'
