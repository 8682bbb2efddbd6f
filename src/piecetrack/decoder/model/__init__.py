"""What each way of handling the pieces costs a hypothesis, for each kind of sensor."""
