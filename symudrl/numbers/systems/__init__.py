"""The number systems that one recursion runs on."""
