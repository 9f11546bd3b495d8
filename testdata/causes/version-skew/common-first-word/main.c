int get_margin(void), get_wallet_balance(void);
int main(void) { return get_margin() + get_wallet_balance(); }
