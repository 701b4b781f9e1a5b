// Ends the transaction with this $id.
TERMINATE TRANSACTION $id
