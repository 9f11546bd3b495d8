namespace ir { struct Pass { virtual ~Pass(); }; }
