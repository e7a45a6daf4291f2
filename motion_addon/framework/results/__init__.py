"""What an effect has made, as users damage, duplicate, take over and remove it."""
