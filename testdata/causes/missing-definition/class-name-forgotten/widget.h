struct Widget { Widget(); void resize(int); };
