void __CxxFrameHandler3(void) {}
