void* stderr;
