"""The studio: a local page on which to outline a frame, tune a look and run the job."""
